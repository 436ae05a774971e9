// Where the q-quantile of n sorted values is, in a window that starts at `first`.
int rank(double q, int n, int first) {
  return (int)(q * n - first);
}
