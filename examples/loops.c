// Each step waits for the last one's product and sum, so one FMA is quicker than both.
double horner(int n, const double *c, double x) {
  double y = 0;
  for (int i = 0; i < n; i++)
    y = y * x + c[i];
  return y;
}

// Each step waits only for the last one's sum, and on many CPUs an add is quicker than an FMA.
double dot(int n, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
