// Spends a moment in one function, which Node compiles at run time.
"use strict";

function countPrimes(limit) {
  let count = 0;
  for (let number = 2; number < limit; number++) {
    let divisor = 2;
    while (divisor * divisor <= number && number % divisor) divisor++;
    if (divisor * divisor > number) count++;
  }
  return count;
}

for (let round = 0; round < 60; round++) countPrimes(100000);
