// A low-pass FIR filter of 63 taps, over blocks of audio in single precision.
#include <math.h>
#include <stdio.h>
enum { TAPS = 63, BLOCK = 4096 };
float taps[TAPS], input[BLOCK + TAPS], output[BLOCK];

void filter(const float *in, float *out, int count) {
  for (int i = 0; i < count; i++) {
    float sum = 0;
    for (int k = 0; k < TAPS; k++) sum += taps[k] * in[i + k];
    out[i] = sum;
  }
}

int main(void) {
  for (int k = 0; k < TAPS; k++) {
    double t = k - TAPS / 2, window = 0.5 + 0.5 * cos(2 * M_PI * t / TAPS);
    taps[k] = window * (t ? sin(0.4 * t) / t : 0.4) / M_PI;
  }
  for (int i = 0; i < BLOCK + TAPS; i++) input[i] = sin(0.05 * i) + sin(1.3 * i);
  double level = 0;
  for (int block = 0; block < 800; block++) {
    filter(input + block % 2, output, BLOCK);
    level += fabs(output[block % BLOCK]);
  }
  printf("%.12g\n", level);
}
