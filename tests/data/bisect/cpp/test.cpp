float flat(float, float, float, float);
double flat(double, double, double, double), gap(double, double, double);

int main() {
  return flat(.1f, .7f, .1f, .7f) != 0 || flat(.1, .7, .1, .7) != 0 || gap(.1, 10, 1) != 0;
}
