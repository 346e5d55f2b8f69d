fn main() {
    // Migrations are embedded by a macro, which does not notice a new one.
    println!("cargo::rerun-if-changed=migrations");
}
