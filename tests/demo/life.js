// The demo's illustrated feed: a run of the Game of Life from a random start, once a minute.

import { createHash } from "node:crypto";

const WIDTH = 48;
const HEIGHT = 24;
const GENERATIONS = 40;
const AROUND = [-1, 0, 1].flatMap((x) => [-1, 0, 1].map((y) => [x, y])).filter(([x, y]) => x || y);

/** @type {import("./site.js").Column} */
export const life = {
  title: "The Glider Gazette",
  path: "/life.xml",
  about: "News from the Game of Life, with a picture, once a minute.",
  seconds: 60,
  window: 4,
  write(slot, site) {
    const counts = history(slot).map((board) => board.filter(Boolean).length);
    const [first, last] = [counts[0], counts[GENERATIONS]];
    const lowest = Math.min(...counts);
    const headlines = [
      `${last} cells outlast ${GENERATIONS} generations`,
      `A colony of ${first} ends the run at ${last}`,
      `Population touches ${lowest} in generation ${counts.indexOf(lowest)}`,
    ];
    return {
      title: headlines[slot % headlines.length],
      html: `<p>This minute's colony began as ${first} cells, scattered at random on a board whose
        edges wrap around. After ${GENERATIONS} generations, ${last} are alive.</p>
        <figure>
          <img src="${site}board.svg?seed=${slot}" width="960" height="480" alt="The final board">
          <figcaption>Living cells are bright. The dead fade over eight generations.</figcaption>
        </figure>
        <h2>The rules</h2>
        <p>Each cell looks only at the eight around it. With two or three of them alive it
        survives, and with exactly three an empty square comes to life. No cell sees the whole
        board, and still the news travels.</p>`,
    };
  },
};

/**
 * @param {number} seed
 * @returns {string} The last generation in SVG, over traces of those before it.
 */
export function drawBoard(seed) {
  const recent = history(seed).reverse().slice(0, 8);
  const dots = recent[0].map((_, cell) => {
    const age = recent.findIndex((board) => board[cell]);
    const look =
      age === 0
        ? 'r=".42" fill="#ffc47a"'
        : age > 0
          ? `r="${0.4 - age * 0.035}" fill="#e2603a" opacity="${1 - age * 0.11}"`
          : 'r=".07" fill="#46405a"';
    return `<circle cx="${(cell % WIDTH) + 0.5}" cy="${Math.floor(cell / WIDTH) + 0.5}" ${look}/>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}">
    <rect width="100%" height="100%" fill="#211d31"/>${dots.join("")}</svg>`;
}

/**
 * @param {number} seed
 * @returns {boolean[][]} The board of each generation, row by row.
 */
function history(seed) {
  const noise = createHash("shake128", { outputLength: WIDTH * HEIGHT }).update(`${seed}`);
  const boards = [Array.from(noise.digest(), (byte) => byte < 80)];
  for (let generation = 0; generation < GENERATIONS; generation++) {
    boards.push(step(boards[generation]));
  }
  return boards;
}

/**
 * @param {boolean[]} board
 * @returns {boolean[]}
 */
function step(board) {
  return board.map((alive, cell) => {
    const [x, y] = [(cell % WIDTH) + WIDTH, Math.floor(cell / WIDTH) + HEIGHT];
    const living = AROUND.filter(
      ([dx, dy]) => board[((y + dy) % HEIGHT) * WIDTH + ((x + dx) % WIDTH)],
    ).length;
    return living === 3 || (alive && living === 2);
  });
}
