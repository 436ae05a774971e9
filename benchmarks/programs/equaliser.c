// An equaliser: a cascade of biquads in transposed direct form II, each run over a whole block.
#include <math.h>
#include <stdio.h>
enum { BANDS = 6, BLOCK = 512 };
typedef struct { double b0, b1, b2, a1, a2, z1, z2; } Biquad;

Biquad peak(double frequency, double gain) {
  double width = sin(frequency) / 2, a0 = 1 + width / gain, middle = -2 * cos(frequency) / a0;
  return (Biquad){(1 + width * gain) / a0, middle, (1 - width * gain) / a0, middle, (1 - width / gain) / a0, 0, 0};
}

void filter(Biquad *restrict f, double *samples, int count) {
  for (int i = 0; i < count; i++) {
    double x = samples[i], y = f->b0 * x + f->z1;
    f->z1 = f->b1 * x - f->a1 * y + f->z2;
    f->z2 = f->b2 * x - f->a2 * y;
    samples[i] = y;
  }
}

int main(void) {
  Biquad bands[BANDS];
  for (int band = 0; band < BANDS; band++) bands[band] = peak(0.03 * (1 << band), band % 2 ? 0.8 : 1.3);
  double samples[BLOCK], level = 0;
  for (int block = 0; block < 10000; block++) {
    for (int i = 0; i < BLOCK; i++) samples[i] = ((5 * i + block) & 127) - 64;
    for (int band = 0; band < BANDS; band++) filter(&bands[band], samples, BLOCK);
    level += fabs(samples[BLOCK - 1]);
  }
  printf("%.12g\n", level);
}
