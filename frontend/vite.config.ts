import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

// `npm run dev` forwards everything but the page itself to a running `kubesim serve`.
const server = process.env.KUBESIM_SERVER ?? "http://127.0.0.1:8000";

export default defineConfig(({ command }) => ({
  base: command === "build" ? "/static/dashboard/" : "/",
  plugins: [react()],
  build: {
    outDir: "../kubesimweb/static/dashboard",
    emptyOutDir: true,
    // Inlined fonts would need `data:` in the content security policy.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 900,
    reportCompressedSize: false,
  },
  server: {
    proxy: Object.fromEntries(
      ["/api", "/ws", "/admin", "/login", "/logout", "/password", "/static"].map((path) => [
        path,
        { target: server, ws: true },
      ]),
    ),
  },
  test: { include: ["src/**/*.test.ts"] },
}));
