// Cholesky's factorisation by rows. Its inner loop is a sum that waits for itself.
#include <math.h>
#include <stdio.h>
enum { N = 300 };
double matrix[N][N], lower[N][N];

void factorise(double shift) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= i; j++) {
      double rest = matrix[i][j];
      for (int k = 0; k < j; k++) rest -= lower[i][k] * lower[j][k];
      lower[i][j] = i == j ? sqrt(rest + shift) : rest / lower[j][j];
    }
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= i; j++) matrix[i][j] = 1.0 / (1 + i - j);
  double log_determinants = 0;
  for (int round = 1; round <= 50; round++) {
    factorise(round);
    for (int i = 0; i < N; i++) log_determinants += 2 * log(lower[i][i]);
  }
  printf("%.12g\n", log_determinants);
}
