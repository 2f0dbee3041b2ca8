/** The story of the dive. It says nothing of where the footage was really taken. */
const PLACES = [
  "Sunlit Shallows",
  "Coral Garden",
  "Anemone Alley",
  "Reef Edge",
  "The Drop-off",
  "Blue Canyon",
  "Twilight Wall",
  "The Deep",
];
const METRES_A_LEVEL = 5;

export const LAST_LEVEL = PLACES.length;
export const placeOf = (level: number): string => PLACES[level - 1] ?? "";
export const metresAt = (level: number): number => level * METRES_A_LEVEL;
