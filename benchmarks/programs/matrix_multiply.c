// A product of square matrices, in the loop order that reads each one along its rows.
#include <math.h>
#include <stdio.h>
enum { N = 200 };
double a[N][N], b[N][N], c[N][N];

void multiply(int n, double alpha, double a[n][n], double b[n][n], double c[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] += alpha * a[i][k] * b[k][j];
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) a[i][j] = sin(i + 2 * j), b[i][j] = cos(3 * i - j);
  for (int round = 1; round <= 160; round++) multiply(N, 1.0 / round, a, b, c);
  double sum = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) sum += fabs(c[i][j]);
  printf("%.12g\n", sum);
}
