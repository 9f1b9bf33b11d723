import { describe, expect, test } from "bun:test";
import { jsx, toHtml } from "../../../src/orchestrator/dashboard/jsx/jsx-runtime.ts";
import { Markdown } from "../../../src/orchestrator/dashboard/parts/markdown.tsx";

describe("JSX", () => {
  test("escapes text and attributes, and leaves elements alone", () => {
    const children = ["<b>", jsx("i", { children: "a & b" }), [0, false, null, undefined]];
    expect(toHtml(jsx("p", { title: '"><x &lt;', hidden: false, children }))).toBe(
      '<p title="&quot;&gt;&lt;x &amp;lt;">&lt;b&gt;<i>a &amp; b</i>0</p>',
    );
  });

  test("escapes the text that a component returns", () => {
    expect(toHtml(jsx(() => "<script>", {}))).toBe("&lt;script&gt;");
  });

  test("knows which elements have no end tag", () => {
    expect(toHtml([jsx("input", { required: true }), jsx("div", {})])).toBe("<input required/><div></div>");
  });
});

describe("Markdown", () => {
  const render = (text: string) => toHtml(Markdown({ text })).slice('<div class="prose">'.length, -"</div>".length);

  test.each([
    ["# Goal\r\n\r\nUse **`x`**", "<h3>Goal</h3><p>Use <strong><code>x</code></strong></p>"],
    ["3. a", '<ol start="3"><li>a</li></ol>'],
    ["- [x] done", "<ul><li>☑ done</li></ul>"],
    ["```\n<b>\n```", "<pre>&lt;b&gt;\n</pre>"],
    ["<script>alert(1)</script>", "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>"],
    ["&lt;b&gt;", "<p>&lt;b&gt;</p>"],
    ["[a](javascript:alert(1)) [b](java&#115;cript:1) [c](data:text/html,x) [d](/sign-out)", "<p>a b c d</p>"],
    [
      "![logo](https://example.com/a.png)",
      '<p><a href="https://example.com/a.png" rel="noreferrer nofollow">logo</a></p>',
    ],
  ])("%j", (text, html) => expect(render(text)).toBe(html));

  test("shows text that is nested too deeply to lay out", () => {
    expect(render(`${"> ".repeat(50_000)}deep`)).toContain("deep");
  });
});
