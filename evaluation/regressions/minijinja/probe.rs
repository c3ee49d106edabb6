use minijinja::{context, Value};

#[test]
fn values_are_compared() {
    let base = context! { depth => 3 };
    let pairs = [
        ("numbers", Value::from(7), Value::from(7)),
        ("lists", Value::from(vec![1, 2]), Value::from(vec![1, 3])),
        ("same maps", context! { depth => 3 }, base.clone()),
        ("merged map", context! { depth => 3 }, context! { ..base.clone() }),
        ("other maps", context! { depth => 4 }, base.clone()),
    ];
    for (label, left, right) in pairs {
        println!("OUT {} => {}", label, left == right);
    }
}
