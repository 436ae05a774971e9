// Float values that live across throwing calls, and meet in handlers.
struct Guard { ~Guard(); };
struct Shape { virtual double area(double) const; };
double risky(double);

double handlers(double a, double b, int n) {
  double x = a;
  try {
    Guard guard;
    x = risky(a * b + 1);
    x = risky(x * b - a);
    x = risky(x);
  } catch (int code) {
    for (int i = 0; i < n; i++) b = risky(b * b - x);
    return b - x * code;
  } catch (...) {
    return x * x - b;
  }
  return a - x * b;
}

double dispatch(const Shape &shape, double a, int n) noexcept {
  double scale = shape.area(a), sum = 0;
  auto step = [&](double x) { return x * x - scale; };
  for (int i = 0; i < n; i++) sum += step(risky(sum));
  return sum;
}
