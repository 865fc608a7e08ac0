// A generic method that is not inlined, over a function that is.
mod ledger {
    pub struct Book<T>(pub T);

    #[inline(always)]
    fn mix(value: u64) -> u64 {
        (value ^ value >> 7).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    impl<T: Into<u64> + Copy> Book<T> {
        #[inline(never)]
        pub fn audit(&self, rounds: u64) -> u64 {
            let mut value = self.0.into();
            for _ in 0..rounds {
                value = mix(value);
            }
            value
        }
    }
}

fn main() {
    let seed = std::env::args().count() as u32;
    println!("{}", ledger::Book(seed).audit(100_000_000));
}
