// A site of pages that link to each other, made from a seed and held in memory.

export const PAGES = 3000;
const LINKS = 30;
const BYTES = 20_000;
const WORDS = 20_000;

/** The Lehmer generator. Each call gives a number from 0 up to 1. */
function generator(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state * 48271) % 0x7fffffff;
    return state / 0x7fffffff;
  };
}

/** Words are drawn by Zipf's law, so that a page is about as hard to compress as prose. */
export function linkedPages(): Map<string, Buffer> {
  const random = generator(1);
  const below = (limit: number): number => Math.floor(random() * limit);
  const letter = (): string => String.fromCharCode(97 + below(26));
  const words = Array.from({ length: WORDS }, () =>
    Array.from({ length: 2 + below(8) }, letter).join(""),
  );
  const word = (): string => words[Math.floor(WORDS ** random()) - 1] ?? "";
  const phrase = (length: number): string => Array.from({ length }, word).join(" ");
  const path = (page: number): string => `/articles/${page % PAGES}.html`;

  const pages = new Map<string, Buffer>();
  for (let page = 0; page < PAGES; page++) {
    let html = `<!doctype html><html><head><title>${phrase(5)}</title></head><body>\n`;
    for (let link = 1; link <= LINKS; link++) {
      // The first link makes a ring, so that every page can be reached.
      const to = path(link === 1 ? page + 1 : below(PAGES));
      html += `<div class="story"><h2><a href="${to}">${phrase(4)}</a></h2><p>`;
      while (html.length < (BYTES * link) / LINKS - 100) {
        html += `${phrase(12)} <em>${word()}</em>. `;
      }
      html += "</p></div>\n";
    }
    pages.set(path(page), Buffer.from(`${html}</body></html>`.padEnd(BYTES)));
  }
  return pages;
}
