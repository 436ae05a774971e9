// A radix-2 fast Fourier transform, in place, with a table of twiddle factors.
#include <math.h>
#include <stdio.h>
enum { N = 1024 };
typedef struct { double re, im; } Complex;
Complex samples[N], twiddles[N / 2];
int reversed[N];

void transform(Complex *x) {
  for (int i = 0; i < N; i++)
    if (i < reversed[i]) {
      Complex held = x[i];
      x[i] = x[reversed[i]];
      x[reversed[i]] = held;
    }
  for (int half = 1, stride = N / 2; half < N; half *= 2, stride /= 2)
    for (Complex *low = x, *high = x + half; low < x + N; low += 2 * half, high += 2 * half)
      for (int k = 0; k < half; k++) {
        Complex w = twiddles[k * stride], u = low[k], v = high[k];
        Complex t = {w.re * v.re - w.im * v.im, w.re * v.im + w.im * v.re};
        low[k] = (Complex){u.re + t.re, u.im + t.im};
        high[k] = (Complex){u.re - t.re, u.im - t.im};
      }
}

int main(void) {
  for (int i = 1; i < N; i++) reversed[i] = reversed[i / 2] / 2 + i % 2 * (N / 2);
  for (int k = 0; k < N / 2; k++) twiddles[k] = (Complex){cos(2 * M_PI * k / N), -sin(2 * M_PI * k / N)};
  double sum = 0;
  for (int round = 0; round < 15000; round++) {
    for (int i = 0; i < N; i++) samples[i] = (Complex){(i + round) & 15, i & 7};
    transform(samples);
    sum += hypot(samples[round % N].re, samples[round % N].im);
  }
  printf("%.12g\n", sum);
}
