//! The short versions of the long runs.

use crate::harness::endurance::{Workday, survive_kills};

#[test]
fn memory_descriptors_store_and_log_stay_level() {
    let mut day = Workday::begin("[store]\nsize_mb = 4");
    day.edit(1000);
    let early = day.footprint();
    day.create_and_delete(150);
    day.edit(1000);
    let late = day.footprint();
    assert!(late.growth_since(early).iter().all(|percent| *percent < 20.0), "{early:?} grew to {late:?}");
    assert!(late.open_files <= early.open_files + 4, "{early:?} grew to {late:?}");
    assert!(late.store_bytes <= 4 << 20, "{late:?}");
    day.project.assert_outputs_are_clean();
}

#[test]
fn a_kill_at_any_moment_tears_no_file_and_leaves_no_worker() {
    assert!(survive_kills(40, 1) >= 10, "too few kills came in the middle of work");
}
