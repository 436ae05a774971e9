#include "cross.h"

double flat(double x, double y, double u, double v) { return cross(x, y, u, v); }
double mix(double a, double b, double c) { return a * b + c; }
