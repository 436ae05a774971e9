#include <stdio.h>

float sine(float adjacent, float hypotenuse);

int main(void) { printf("%g %g\n", sine(3, 5), sine(3, 3)); }
