//! `include_dir!` does not notice a file that is added to the dashboard.

fn main() {
    println!("cargo::rerun-if-changed=dashboard/src");
}
