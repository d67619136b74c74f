// The demo's fastest feed: a prime number every ten seconds.

/** @type {import("./site.js").Column} */
export const primes = {
  title: "Prime Time",
  path: "/primes.xml",
  about: "A fresh prime number every ten seconds.",
  seconds: 10,
  window: 3,
  write(slot) {
    // No gap between primes this small reaches 200, so no two slots in a row share one.
    const prime = nextPrime(100_000 + (slot % 40_000) * 200);
    const gap = nextPrime(prime) - prime;
    const name = prime.toLocaleString("en");
    const squares = twoSquares(prime);
    const headline =
      gap === 2
        ? `${name} is prime, and has a twin`
        : squares
          ? `${name} is prime, and a sum of two squares`
          : `${name} is prime, with ${gap} to go until the next`;
    const story = squares
      ? `It leaves 1 when divided by 4, so it is a sum of two squares in exactly one way: ${squares}.`
      : "It leaves 3 when divided by 4, so no two squares add up to it.";
    return {
      title: headline,
      html: `<p>${story} The next prime is ${(prime + gap).toLocaleString("en")}.</p>
        <table>
          <tr><th>Binary</th><td><code>${prime.toString(2)}</code></td></tr>
          <tr><th>Hexadecimal</th><td><code>${prime.toString(16)}</code></td></tr>
        </table>`,
    };
  },
};

/**
 * @param {number} after
 * @returns {number}
 */
function nextPrime(after) {
  const candidate = after + 1;
  for (let divisor = 2; divisor * divisor <= candidate; divisor++) {
    if (candidate % divisor === 0) return nextPrime(candidate);
  }
  return candidate;
}

/**
 * @param {number} sum
 * @returns {string | undefined}
 */
function twoSquares(sum) {
  for (let small = 1; 2 * small * small <= sum; small++) {
    const large = Math.sqrt(sum - small * small);
    if (Number.isInteger(large)) return `${small}² + ${large}²`;
  }
}
