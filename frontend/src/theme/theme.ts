import { type CSSVariablesResolver, createTheme } from "@mantine/core";
import { PALETTES, type Palette } from "./colors";

export const FONT_FAMILY = '"Inter Variable", system-ui, sans-serif';

const shades = (list: string) => list.split(" ") as never;

export const theme = createTheme({
  fontFamily: FONT_FAMILY,
  fontFamilyMonospace: 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace',
  fontSizes: { xs: "12px", sm: "13.5px", md: "14px", lg: "16px", xl: "20px" },
  headings: {
    fontWeight: "620",
    sizes: {
      h1: { fontSize: "22px", lineHeight: "1.3" },
      h2: { fontSize: "15px", lineHeight: "1.4" },
      h3: { fontSize: "14px", lineHeight: "1.4" },
    },
  },
  colors: {
    brand: shades(
      "#EAF2FD #D3E4FA #A9CBF5 #8ABFF6 #6FB1F5 #3D8FE0 #1F6BCF #1259B8 #0F4B9B #0C3C7C",
    ),
    dark: shades("#E4E6EA #C2C6CD #9DA3AE #8A909B #3A3D45 #30333A #222428 #1A1B1E #121316 #0C0D0F"),
  },
  black: PALETTES.light.text,
  primaryColor: "brand",
  primaryShade: { light: 7, dark: 6 },
  defaultRadius: 6,
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 560 } },
    Paper: { defaultProps: { radius: 8 } },
    Tooltip: { defaultProps: { openDelay: 300, fz: "xs" } },
    // On a phone, scrolling to a long menu's last item can take its button off the screen.
    Menu: { defaultProps: { hideDetached: false } },
    Modal: {
      defaultProps: { closeButtonProps: { "aria-label": "Close" } },
      styles: { title: { fontWeight: 620, fontSize: 15 } },
    },
    Select: { defaultProps: { allowDeselect: false, checkIconPosition: "right" } },
  },
});

function paletteVariables(palette: Palette): Record<string, string> {
  const pods = Object.entries(palette.pod).map(([state, color]) => [`--pod-${state}`, color]);
  return {
    ...Object.fromEntries(pods),
    "--surface": palette.surface,
    "--sunken": palette.sunken,
    "--border": palette.border,
    "--grid": palette.grid,
    "--accent": palette.accent,
    "--mantine-color-dimmed": palette.dimmed,
    "--mantine-color-anchor": palette.accent,
  };
}

/** Mantine's own dimmed, error and tinted text colours fall short of 4.5:1. */
function statusVariables(good: string, warning: string, bad: string): Record<string, string> {
  const uses = Object.entries({ green: good, yellow: warning, red: bad }).flatMap(([name, hex]) => [
    [`--mantine-color-${name}-text`, hex],
    [`--mantine-color-${name}-light-color`, hex],
    [`--mantine-color-${name}-light`, `${hex}1A`],
  ]);
  return {
    ...Object.fromEntries(uses),
    "--good": good,
    "--warning": warning,
    "--bad": bad,
    "--mantine-color-error": bad,
    "--mantine-color-red-filled": "#C0300E",
    "--mantine-color-red-filled-hover": "#A32900",
  };
}

export const cssVariables: CSSVariablesResolver = () => ({
  variables: { "--header-height": "48px" },
  light: {
    ...paletteVariables(PALETTES.light),
    ...statusVariables("#0B6B45", "#7D5400", "#A32900"),
    "--mantine-color-placeholder": "#6E7581",
  },
  dark: {
    ...paletteVariables(PALETTES.dark),
    ...statusVariables("#5FD3A0", "#F5C542", "#FF8F66"),
    "--mantine-color-gray-light": "#2B2E34",
    "--mantine-color-gray-light-hover": "#34373E",
    "--mantine-color-brand-light": "#1B3050",
    "--mantine-color-brand-light-hover": "#203A61",
    "--mantine-color-brand-light-color": "#A9CBF5",
  },
});
