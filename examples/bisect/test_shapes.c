#include <stdio.h>

double cross(double ax, double ay, double bx, double by);

int main(void) {
  double area = cross(0.1, 0.7, 0.1, 0.7);
  printf("%s: a flat triangle has area %g\n", area == 0 ? "ok" : "FAILED", area);
  return area != 0;
}
