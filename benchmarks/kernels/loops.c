/* The loop kernels of this folder and of more/, in C. Build with -DKERNEL=name. */
#include <time.h>

enum { N = 1024, CALLS = 40 };
#define LOOP(name) \
  __attribute__((noinline)) static double name(const double *x, const double *y, double *z, double a, double b)
#define EACH for (int i = 0; i < N; i++)

LOOP(biquad) {
  double s = b, t = b;
  EACH { double u = b * x[i] + b * y[i] - b * t - a * s; t = s; z[i] = s = u; }
  return s + t;
}
LOOP(butterfly) {
  EACH {
    double t = a * y[i], u = b * x[i];
    z[i] = (x[i] + t) * (x[i] - t) + (y[i] + u) * (y[i] - u);
  }
  return 0;
}
LOOP(dot) { double s = b; EACH s += x[i] * y[i]; return s; }
LOOP(hoisted) { double s = b, p = a * b; EACH z[i] = s += p; return s; }
LOOP(horner) { double s = b; EACH s = s * a + x[i]; return s; }
LOOP(julia) {
  double s = b, t = b;
  EACH { double u = s * s - t * t + 0.1 * x[i]; t = (s + s) * t + 0.1 * y[i]; s = u; }
  return s + t;
}
LOOP(moving_average) { double s = b; EACH s = b * x[i] + a * s; return s; }
LOOP(polynomial) {
  EACH {
    double v = x[i];
    z[i] = 1 - v * (0.5 - v * (0.17 - v * (0.04 - v * (0.008 - v * (0.0014 - v * (0.0002 - v * a))))));
  }
  return 0;
}
LOOP(axpy) { EACH z[i] = a * x[i] + y[i]; return 0; }
LOOP(complex_dot) {
  double s = b, t = a;
  EACH { s += x[i] * a - y[i] * b; t += x[i] * b + y[i] * a; }
  return s + t;
}
LOOP(cubic) { EACH z[i] = 0.3 + x[i] * (0.2 + x[i] * (0.1 + x[i] * a)); return 0; }
LOOP(in_memory) { EACH z[0] += x[i] * y[i]; return 0; }
LOOP(lerp) { double s = b; EACH s += a * (x[i] - s); return s; }
LOOP(moments) {
  double s = b, t = a;
  EACH { s += x[i] * y[i]; t += x[i] * x[i]; }
  return s + t;
}
LOOP(oscillator) {
  double s = b, t = a;
  EACH { t -= b * s; s += b * t; }
  return s + t;
}
LOOP(rotation) {
  double s = b, t = a;
  EACH { double u = a * s - b * t + x[i]; t = b * s + a * t; s = u; }
  return s + t;
}

/* Returns the seconds that the calls take. `all` has room for 4 * N numbers, and keeps the results. */
double time_kernel(double *all) {
  /* The gaps keep a store from looking, by its low address bits, like a load that follows.
     All are volatile, so that the compiler knows nothing of the arguments. */
  double *volatile x = all, *volatile y = all + N + 128, *volatile z = all + 2 * N + 384;
  volatile double a = 0.5, b = 0.25, result;
  EACH { x[i] = i * 37 % 101 / 50.0 - 1; y[i] = i * 53 % 103 / 51.0 - 1; z[i] = 0; }
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int call = 0; call < CALLS; call++) result = KERNEL(x, y, z, a, b);
  clock_gettime(CLOCK_MONOTONIC, &end);
  z[N] = result;
  return (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
}
