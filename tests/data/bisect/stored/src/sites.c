double by_line(double a, double b) { return a * a + b; }
double by_column(double a, double b) { return a * a + b; }
double unlisted(double a, double b) { return a * a + b; }
double indented(double a, double b) { return a * a + b; }
double quoted(double a, double b) { return a * a + b; }
double roundabout(double a, double b) { return a * a + b; }
