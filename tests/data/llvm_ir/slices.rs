#[no_mangle]
pub fn update(a: f64, x: &[f64], y: &mut [f64]) -> (f64, Option<f32>) {
    let mut kept = Vec::new();
    for i in 0..x.len() {
        y[i] -= a * x[i];
        kept.push(y[i].mul_add(a, -1.0));
    }
    (kept[0] * a + 2.0, kept.last().map(|v| *v as f32 * 3.0 - 1.0))
}
