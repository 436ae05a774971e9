// Each function has a site beside some syntax that the reader must follow.
#define SITE(name, T) T name(T a, T b, T c) { return c - a * b + (T)3 * a - b * c; }
typedef float four __attribute__((ext_vector_type(4)));
struct pair { float x, y; };
struct big { double v[9]; } table[4];
double sqrt(double);
int printf(const char *, ...);

SITE(single, float)
SITE(extended, long double)
SITE(vector, four)
#ifdef __x86_64__
SITE(quad, __float128)
#endif
#if __clang_major__ > 16
SITE(half, _Float16)
SITE(brain, __bf16)
#endif
#ifdef __ARM_FEATURE_SVE
__SVFloat32_t scalable(__SVFloat32_t a, __SVFloat32_t b) { return b - a * 3.0f - a * b; }
#endif

float quoted(float a, float b) __asm__("a name; with \"{ in it");
float quoted(float größe, float b) { return größe * b + 1; }
four swizzle(four a, four b, four c) { four p = a * b; return c - p.wzyx; }
struct pair by_value(struct pair p, struct big q) { p.x = p.x * p.y - q.v[2]; return p; }
_Complex double complex(_Complex double a, _Complex double b) { return a * b + a; }
double root(double a, double b) { return a / sqrt(a * b + table[1].v[3]); }
double distribute(double x, double y) { return (1 - x) * y; }

void loop(int n, float k, float *restrict x, float *restrict y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) { float p = k * x[i]; y[i] -= p; }
}

double atomics(_Atomic double *p, _Atomic int *n, double a) {
  *p += a * a;
  __c11_atomic_thread_fence(5);
  return a * ++*n + *p;
}

float assembly(float a, float b) {
  float p = a * b;
  __asm__ volatile("/* { ; %%0 */" : "+r"(p) : "r"(a * a + b));
  __asm__ goto("" : : "r"(p) : : out);
  return p * a + b;
out:
  return p * b - a;
}

float jumps(int i, __int128 wide, float a, float (*f)(float)) {
  static void *to[] = {&&one, &&two};
  float array[i + 1];
  array[i] = a;
  goto *to[i & 1];
one:
  switch (wide) { case -1: case 7: a = a * a + 1; break; case (__int128)1 << 70: a = f(a * 3 - 2); }
two:
  printf("define %f {\n", a * array[0] + 2);
  return a;
}
