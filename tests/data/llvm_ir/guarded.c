// Each function whose name starts with `kept_` has a product that a guard must keep apart.
float expf(float), fmaxf(float, float);
double sqrt(double);

double kept_splitting(double a) { double t = a * 134217729.0; return t - (t - a); }
double kept_equal(double a, double b) { return a * b - b * a; }
double kept_domain(double a, double b, double c) { double d = b * b - a * c; return sqrt(d); }

__attribute__((noinline)) double root(double d) { return sqrt(d); }
double kept_call(double a, double b, double c) { return root(b * b - a * c); }

__attribute__((noinline)) void root_in_place(double *d) { *d = sqrt(*d); }
double kept_memory(double a, double b, double c) {
  double d = b * b - a * c;
  root_in_place(&d);
  return d;
}

__attribute__((noinline)) double kept_callee(double a, double b, double c) { return b * b - a * c; }
double caller(double a, double b, double c) { return sqrt(kept_callee(a, b, c)); }

float kept_maximum(float x, float y, float s) { return expf(x * s - fmaxf(x * s, y * s)); }

double fused(double a, double b, double c) { return b * b - a * c; }
