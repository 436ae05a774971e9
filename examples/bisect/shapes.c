double mix(double a, double b, double t) { return a + t * (b - a); }

/* Twice the signed area of the triangle between the origin and two points. */
double cross(double ax, double ay, double bx, double by) {
  return ax * by - ay * bx;
}

double length_squared(double x, double y) { return x * x + y * y; }
