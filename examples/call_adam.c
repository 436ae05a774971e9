#include <stdio.h>

void adam(float *weights, float *gradient, float *mean, float *variance, float *step,
          float *new_weights, float *new_mean, float *new_variance);

int main(void) {
  float weights[64] = {1}, gradient[64] = {0.5f}, mean[64] = {0}, variance[64] = {0}, step = 1;
  float results[3][64];
  adam(weights, gradient, mean, variance, &step, results[0], results[1], results[2]);
  printf("%g\n", results[0][0]);
}
