// Each function's name starts with what fusing it does.
double sqrt(double), floor(double), round(double), acos(double), exp2(double);
double fmod(double, double), copysign(double, double);
typedef struct { double x, y, z; } Vector;

static double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

double nan_deviation(const double *x, int n) {
  double sum = 0, squares = 0;
  for (int i = 0; i < n; i++) {
    sum += x[i];
    squares += x[i] * x[i];
  }
  double mean = sum / n;
  return sqrt(squares / n - mean * mean);
}

double nan_angle(const Vector *a, const Vector *b) {
  return acos(dot(*a, *b) / sqrt(dot(*a, *a) * dot(*b, *b)));
}

int jump_rank(double q, int n, int first) { return (int)(q * n - first); }

double jump_cents(double price, double rate, double fee) {
  return round((price * rate + fee) * 100) / 100;
}

double jump_root(double a, double b, double c) {
  double discriminant = b * b - 4 * a * c;
  return discriminant < 0 ? -1 : (sqrt(discriminant) - b) / (2 * a);
}

double ok_clamped_root(double a, double b, double c) {
  double discriminant = b * b - 4 * a * c;
  return discriminant < 0 ? 0 : sqrt(discriminant);
}

double ok_length(const Vector *a) { return sqrt(dot(*a, *a)); }

double ok_relu(double w, double x, double b) {
  double y = w * x + b;
  return y > 0 ? y : 0;
}

double ok_range_reduction(double x) {
  const double terms[] = {1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720};
  double k = floor(x * 1.4426950408889634 + 0.5), r = x - k * 0.6931471805599453, sum = 0;
  for (int i = 6; i >= 0; i--)
    sum = sum * r + terms[i];
  return sum * exp2(k);
}

// Vectorised, it has a second loop for arrays that overlap.
void ok_axpy(int n, double a, const double *x, double *y) {
  for (int i = 0; i < n; i++)
    y[i] += a * x[i];
}

void ok_sparse_product(int n, const int *start, const int *column, const double *a,
                       const double *x, double *restrict y) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = start[i]; j < start[i + 1]; j++)
      sum += a[j] * x[column[j]];
    y[i] = sum;
  }
}

// These two go wrong only in an iteration past the usual limit.
double nan_deviation_of_twenty(const double *x) {
  double sum = 0, squares = 0;
  for (int i = 0; i < 20; i++) {
    sum += x[i];
    squares += x[i] * x[i];
  }
  return sqrt(squares / 20 - (sum / 20) * (sum / 20));
}

void nan_end_of_ramp(double *y) {
  for (int i = 0; i <= 100; i++)
    y[i] = sqrt(1 - i * 0.01);
}

double jump_phase(double t, double rate, double shift) { return fmod(t * rate + shift, 1); }

double jump_sign(double a, double b, double c) { return copysign(1, a * b - c); }

int jump_sign_bit(double a, double b, double c) { return __builtin_signbit(a * b - c); }

// The two must be a decimal and its square, such as 2.1 and 4.41.
int jump_negative_variance(double squares, double mean) { return squares - mean * mean < 0; }
