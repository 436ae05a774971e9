// The classical Runge-Kutta method on Lorenz's equations, where they settle and are not chaotic.
#include <array>
#include <cstdio>

using State = std::array<double, 3>;

State moved(State y, double h, const State &slope) {
  for (std::size_t i = 0; i < y.size(); i++) y[i] += h * slope[i];
  return y;
}

template <class Slope> State integrate(Slope f, State y, double h, int steps) {
  for (int step = 0; step < steps; step++) {
    State k1 = f(y), k2 = f(moved(y, h / 2, k1)), k3 = f(moved(y, h / 2, k2)), k4 = f(moved(y, h, k3));
    for (std::size_t i = 0; i < y.size(); i++) y[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
  }
  return y;
}

int main() {
  double heights = 0;
  for (int run = 0; run < 1000; run++) {
    double rho = 2 + run / 100.0;
    auto lorenz = [rho](const State &s) {
      auto [x, y, z] = s;
      return State{10 * (y - x), x * (rho - z) - y, x * y - 8 / 3.0 * z};
    };
    heights += integrate(lorenz, {1, 1, 1}, 1e-3, 5000)[2];
  }
  std::printf("%.12g\n", heights);
}
