#include "cross.h"

float flat(float x, float y, float u, float v) { return cross(x, y, u, v); }
double gap(double a, double b, double c) { return a * b - c; } // CULPRIT
