//! Threads that build maps and send them to another to drop, and one that panics.
use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;

#[inline(never)]
fn build_index(seed: u64) -> BTreeMap<String, Vec<u64>> {
    let mut index: BTreeMap<String, Vec<u64>> = BTreeMap::new();
    for i in 0..50_000 {
        index.entry(format!("key{}", i * seed % 9973)).or_default().push(i);
    }
    index
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    for worker in 1..4 {
        let sender = sender.clone();
        thread::spawn(move || (0..10).for_each(|round| sender.send(build_index(worker + round)).unwrap()));
    }
    drop(sender);
    println!("{}", receiver.iter().map(|index| index.len()).sum::<usize>());
    std::panic::set_hook(Box::new(|_| ()));
    println!("{}", thread::spawn(|| panic!("expected")).join().is_err());
}
