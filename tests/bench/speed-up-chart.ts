// Draws each policy's speed-up over each single robot, beside the ranges that were first reported.

interface Row {
  name: string;
  values: number[];
}

const ORIGINAL: Row[] = [
  { name: "Original, random", values: [2.6, 10.6] },
  { name: "Original, levelled", values: [5.5, 22] },
];
const TICKS = [1, 2, 5, 10, 20, 50];
const [LEFT, RIGHT, TOP, STEP] = [160, 680, 70, 44];

const x = (value: number): string =>
  (LEFT + ((RIGHT - LEFT) * Math.log(value)) / Math.log(70)).toFixed(1);

export function speedUpChart(measured: Row[]): string {
  const rows = [...ORIGINAL, ...measured];
  const bottom = TOP + STEP * (rows.length - 0.5);
  const tick = (value: number) =>
    `<path d="M${x(value)} ${TOP - STEP / 2}V${bottom}" stroke="#ddd"/>
<text x="${x(value)}" y="${bottom + 20}" text-anchor="middle">${value}×</text>`;
  const row = ({ name, values }: Row, index: number) => {
    const [y, isOurs] = [TOP + STEP * index, index >= ORIGINAL.length];
    const colour = isOurs ? "#0072b2" : "#888";
    const dots = values.map(
      (value) => `<circle cx="${x(value)}" cy="${y}" r="5" fill="${colour}"/>`,
    );
    return `<text x="${LEFT - 16}" y="${y + 5}" text-anchor="end">${name}</text>
<path d="M${x(Math.min(...values))} ${y}H${x(Math.max(...values))}" stroke="${colour}" stroke-width="12" opacity=".3"/>
${isOurs ? dots.join("") : ""}`;
  };
  return `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="${bottom + 56}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" fill="#fff"/>
<text x="360" y="28" text-anchor="middle" font-size="17">Seven robots on 103 sites</text>
${[...TICKS.map(tick), ...rows.map(row)].join("\n")}
<text x="${(LEFT + RIGHT) / 2}" y="${bottom + 44}" text-anchor="middle">Speed-up over one robot, with a dot for each robot</text>
</svg>
`;
}
