double gap(double, double, double);

int main(void) { return gap(0.1, 10, 1) != 0; }
