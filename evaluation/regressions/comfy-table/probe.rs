use comfy_table::{ColumnConstraint, Table, Width};

#[test]
fn a_column_has_a_least_width() {
    for word in ["fig", "lemon", "pineapple", "passion fruit salad", ""].iter() {
        let mut table = Table::new();
        table.add_row(vec![*word, "12"]);
        for column in table.column_iter_mut().take(1) {
            column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(10)));
        }
        println!("OUT {:?} => {:?}", word, table.to_string());
    }
}
