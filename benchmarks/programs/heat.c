// Heat spreads over a plate with one hot edge, by a stencil of five points.
#include <stdio.h>
enum { N = 130 };
double plates[2][N][N];

void step(double old[N][N], double next[restrict N][N], double rate) {
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++) {
      double around = old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1];
      next[i][j] = old[i][j] + rate * (around - 4 * old[i][j]);
    }
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) plates[0][i][j] = plates[1][i][j] = i == 0 ? 100 : 20;
  for (int t = 0; t < 30000; t++) step(plates[t % 2], plates[1 - t % 2], 0.2);
  double heat = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) heat += plates[0][i][j];
  printf("%.12g\n", heat);
}
