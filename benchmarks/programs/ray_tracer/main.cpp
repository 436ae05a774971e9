// A ray tracer for shiny spheres, with shadows. Most of its arithmetic is in a header.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "vec3.hpp"

struct Sphere {
  Vec3 centre, colour;
  double radius;
};

struct Hit {
  const Sphere *sphere = nullptr;
  double distance = INFINITY;
};

Hit first_hit(const std::vector<Sphere> &scene, Vec3 origin, Vec3 direction) {
  Hit hit;
  for (const Sphere &sphere : scene) {
    Vec3 offset = sphere.centre - origin;
    double along = offset.dot(direction);
    double discriminant = along * along - offset.dot(offset) + sphere.radius * sphere.radius;
    if (discriminant < 0) continue;
    double distance = along - std::sqrt(discriminant);
    if (distance > 1e-6 && distance < hit.distance) hit = {&sphere, distance};
  }
  return hit;
}

Vec3 trace(const std::vector<Sphere> &scene, Vec3 origin, Vec3 direction, int bounces) {
  auto [sphere, distance] = first_hit(scene, origin, direction);
  if (!sphere) return Vec3{0.5, 0.7, 1} * (0.6 + 0.4 * direction.y);
  Vec3 point = origin + direction * distance, normal = (point - sphere->centre).unit();
  Vec3 sun = Vec3{1, 2, -1}.unit();
  double light = first_hit(scene, point, sun).sphere ? 0 : std::max(normal.dot(sun), 0.0);
  Vec3 colour = sphere->colour * (0.1 + 0.6 * light);
  return bounces ? colour + trace(scene, point, direction.reflected(normal), bounces - 1) * 0.3 : colour;
}

int main() {
  std::vector<Sphere> scene{{{0, -101, 6}, {0.8, 0.8, 0.8}, 100}};
  for (int i = 0; i < 15; i++) scene.push_back({{2.5 * std::cos(i), i % 3 - 0.5, 6 + 2 * std::sin(i)}, {i / 15.0, 0.5, 0.3}, 0.5});
  const int size = 800;
  Vec3 sum{};
  for (int row = 0; row < size; row++)
    for (int column = 0; column < size; column++)
      sum = sum + trace(scene, {}, Vec3{1.0 * column / size - 0.5, 0.5 - 1.0 * row / size, 1}.unit(), 3);
  std::printf("%.12g %.12g %.12g\n", sum.x, sum.y, sum.z);
}
