const FISH = "M0 6C5-1 14-1 20 5l6-5-2 6 2 6-6-5C14 13 5 13 0 6z";
const SEABED =
  "M0 120V84q40-26 90-8t100 4q30-30 70-12t80 16q70 14 140-2t110-14q40-14 70 10t140-6v48z" +
  "M60 80q-12-24 0-40t-2-34q18 18 8 36t2 38zM76 80q12-18 6-32t10-28q-6 16 0 30t-8 30z" +
  "M226 66V48l-14-14 4-4 10 10V22h6v24l12-14 5 4-17 20v10zM610 68q-10-20 0-34t0-30q16 16 8 32t0 32z" +
  "M722 80V58l-16-12 3-5 13 9V32h6v16l12-12 4 5-16 16v23zM400 92a26 22 0 0152-2z";
const BUBBLES = 12;

/** The water behind everything. It darkens with `--depth`. */
export function Sea() {
  return (
    <div class="sea" aria-hidden="true">
      <div class="sea-rays" />
      {["near", "far"].map((distance) => (
        <svg key={distance} class={`sea-shoal ${distance}`} viewBox="0 0 130 60" aria-hidden="true">
          {["0 22", "30 4", "36 38", "66 20", "96 44", "102 6"].map((at) => (
            <path key={at} d={FISH} transform={`translate(${at})`} />
          ))}
        </svg>
      ))}
      <svg class="sea-bed" viewBox="0 0 800 120" preserveAspectRatio="xMidYMax slice" aria-hidden="true">
        <path d={SEABED} />
      </svg>
      {Array.from({ length: BUBBLES }, (_, n) => (
        <i key={n} style={{ "--n": n, "--across": (n * 37 + 11) % 100, "--size": 6 + ((n * 7) % 14) }} />
      ))}
    </div>
  );
}

export function Diver() {
  return (
    <svg class="diver" viewBox="0 0 240 120" aria-hidden="true">
      <path d="M196 62l44-26v60z" fill="#fff7c2" opacity=".28" />
      <g fill="none" stroke-linecap="round" stroke-linejoin="round">
        <g class="diver-leg far">
          <path d="M96 66L68 76 44 70" stroke="#0c2136" stroke-width="12" />
          <path d="M46 65L10 52q6 14-4 26l40-3z" fill="#e0a020" />
        </g>
        <g class="diver-leg">
          <path d="M96 62L68 58 46 42" stroke="#16385a" stroke-width="13" />
          <path d="M50 38L24 12q0 16-14 22l34 13z" fill="#ffd04d" />
        </g>
        <path d="M98 45l36-3" stroke="#ff7d5c" stroke-width="17" />
        <path d="M124 35l1 16" stroke="#ffe9df" stroke-width="4" />
        <path d="M98 64l42-4" stroke="#16385a" stroke-width="25" />
        <path d="M104 53v22" stroke="#3fd6c6" stroke-width="4" />
        <circle cx="164" cy="45" r="16" fill="#16385a" />
        <circle cx="169" cy="48" r="11" fill="#e8ad85" />
        <rect x="163" y="36" width="20" height="13" rx="5" fill="#c9f6ff" stroke="#ffd04d" stroke-width="3" />
        <circle cx="175" cy="42.5" r="2.2" fill="#0c2136" />
        <path d="M143 41q4 26 30 16" stroke="#081521" stroke-width="3" />
        <path d="M140 64l18 18 22-4" stroke="#1f4d79" stroke-width="10" />
        <rect x="178" y="64" width="19" height="20" rx="4" fill="#f3f7fa" />
        <rect x="195" y="68" width="8" height="13" rx="2" fill="#081521" />
        <rect x="186" y="57" width="10" height="8" rx="2" fill="#ffd04d" />
        <g stroke="#fff" stroke-width="1.5" opacity=".7">
          <circle cx="186" cy="26" r="3" />
          <circle cx="193" cy="15" r="4.5" />
          <circle cx="185" cy="5" r="2.5" />
        </g>
      </g>
    </svg>
  );
}
