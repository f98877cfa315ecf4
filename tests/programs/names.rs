// Generic, trait and inlined functions, and allocations whose type only their frames tell.
use std::collections::BTreeMap;
mod opaque;
use opaque::black_box;

struct Parcel([u64; 5]);
struct Letter([u32; 3]);

trait Weigh {
    fn weigh(&self) -> u64;
}

impl Weigh for Parcel {
    #[inline(never)]
    fn weigh(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Weigh for Letter {
    #[inline(never)]
    fn weigh(&self) -> u64 {
        self.0.iter().map(|&gram| u64::from(gram)).product()
    }
}

#[inline(never)]
fn post<T: Weigh>(item: &T) -> u64 {
    black_box(item).weigh() + 1
}

fn main() {
    let parcel = black_box(Box::new(Parcel([1; 5])));
    let mut letters = Vec::new();
    let mut index = BTreeMap::new();
    for number in 0..black_box(100) {
        letters.push(Letter([number; 3]));
        index.insert(format!("{number}"), number);
    }
    letters.sort_by_key(|letter| letter.weigh());
    println!("{}", post(&*parcel) + post(&letters[1]) + index.len() as u64);
}
