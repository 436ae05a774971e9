#pragma once
#include <cmath>

struct Vec3 {
  double x, y, z;

  Vec3 operator+(Vec3 v) const { return {x + v.x, y + v.y, z + v.z}; }
  Vec3 operator-(Vec3 v) const { return {x - v.x, y - v.y, z - v.z}; }
  Vec3 operator*(double s) const { return {x * s, y * s, z * s}; }
  double dot(Vec3 v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3 unit() const { return *this * (1 / std::sqrt(dot(*this))); }
  Vec3 reflected(Vec3 normal) const { return *this - normal * (2 * dot(normal)); }
};
