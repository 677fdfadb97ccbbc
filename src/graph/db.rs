//! The salsa database, with the store beneath it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;
use salsa::{Database as _, IngredientIndex};

use crate::store::Store;

#[salsa::db]
pub trait Db: salsa::Database {
    /// Reading it is no dependency: a key names its value for good.
    fn store(&self) -> MutexGuard<'_, Store>;
}

#[salsa::db]
pub struct Database {
    storage: salsa::Storage<Self>,
    store: Mutex<Store>,
    executions: Arc<Mutex<FxHashMap<IngredientIndex, u64>>>,
}

impl Database {
    pub fn new(store: Store) -> Database {
        let executions = Arc::<Mutex<FxHashMap<_, _>>>::default();
        let counts = executions.clone();
        let count = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                *lock(&counts).entry(database_key.ingredient_index()).or_default() += 1;
            }
        };
        Database { storage: salsa::Storage::new(Some(Box::new(count))), store: Mutex::new(store), executions }
    }

    pub fn executions(&self) -> BTreeMap<String, u64> {
        lock(&self.executions)
            .iter()
            .map(|(&query, &count)| (self.ingredient_debug_name(query).into_owned(), count))
            .collect()
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn store(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }
}

/// One thread uses the database; the locks only give it shared access.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
