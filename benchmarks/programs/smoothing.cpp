// Exponential smoothing, whose weight is fitted to a series by trying many.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

double squared_error(const std::vector<double> &series, double weight) {
  double level = series.front(), total = 0;
  for (double value : series) {
    double error = value - level;
    total += error * error;
    level = weight * value + (1 - weight) * level;
  }
  return total;
}

int main() {
  std::vector<double> series(12000);
  for (std::size_t i = 0; i < series.size(); i++) series[i] = 10 + 3 * std::sin(0.01 * i) + std::sin(1.0 * i * i);
  double least = INFINITY;
  for (int step = 1; step < 4000; step++) least = std::min(least, squared_error(series, step / 4000.0));
  std::printf("%.12g\n", least);
}
