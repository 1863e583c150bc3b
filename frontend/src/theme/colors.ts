import { useComputedColorScheme } from "@mantine/core";

export type PodState = "pending" | "starting" | "running" | "succeeded" | "failed" | "preempted";

/** Colours for what is drawn on a canvas, where CSS variables do not reach. */
export interface Palette {
  /** At least 3:1 against `surface`, and distinct under the three common colour deficiencies. */
  pod: Record<PodState, string>;
  /** For things with no order or meaning of their own: runs, variants, pools. */
  series: readonly string[];
  surface: string;
  sunken: string;
  border: string;
  grid: string;
  text: string;
  dimmed: string;
  accent: string;
}

export const PALETTES: Record<"light" | "dark", Palette> = {
  light: {
    pod: {
      pending: "#C28400",
      starting: "#3D9BD9",
      running: "#1259B8",
      succeeded: "#858585",
      failed: "#A32900",
      preempted: "#4A154B",
    },
    series: ["#1259B8", "#C26A00", "#00856A", "#A8478A", "#3D9BD9", "#6B6B00", "#A32900"],
    surface: "#FFFFFF",
    sunken: "#F6F7F9",
    border: "#DFE2E7",
    grid: "#ECEEF1",
    text: "#16181D",
    dimmed: "#5C6370",
    accent: "#1259B8",
  },
  dark: {
    pod: {
      pending: "#F5C542",
      starting: "#B5E2FA",
      running: "#3D8FE0",
      succeeded: "#707070",
      failed: "#F0642D",
      preempted: "#D98CB8",
    },
    series: ["#5AA5F0", "#F0A030", "#35C4A0", "#D98CB8", "#B5E2FA", "#C9C94A", "#F0642D"],
    surface: "#1A1B1E",
    sunken: "#121316",
    border: "#30333A",
    grid: "#26282D",
    text: "#E4E6EA",
    dimmed: "#9DA3AE",
    accent: "#6FB1F5",
  },
};

export function usePalette(): Palette {
  return PALETTES[useComputedColorScheme("light", { getInitialValueInEffect: false })];
}

export function seriesColor(palette: Palette, index: number): string {
  return palette.series[index % palette.series.length] ?? palette.accent;
}

/** A six-digit hex colour, made translucent. */
export function withAlpha(hex: string, alpha: number): string {
  const channel = Math.round(alpha * 255).toString(16);
  return hex + channel.padStart(2, "0");
}
