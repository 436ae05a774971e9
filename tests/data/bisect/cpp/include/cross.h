template <class T> T cross(T ax, T ay, T bx, T by) {
  return ax * by - ay * bx; // CULPRIT
}
