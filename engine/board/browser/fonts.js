// An exported picture cannot reach the page's fonts, so it carries the one that it uses.

function unquoted(name) {
  return name.trim().replace(/^["']|["']$/g, "");
}

// The browser does not let a page read a style sheet of another origin.
function fontFaces() {
  const own = ({ href }) => !href || (href.startsWith("http") && new URL(href).origin === origin);
  const rules = [...document.styleSheets].filter(own).flatMap((sheet) => [...sheet.cssRules]);
  return rules.filter((rule) => rule instanceof CSSFontFaceRule);
}

async function dataUrl(url) {
  const [reader, blob] = [new FileReader(), await (await fetch(url)).blob()];
  await new Promise((onload) => Object.assign(reader, { onload }).readAsDataURL(blob));
  return reader.result;
}

// CSS that holds the upright faces of the first of those families. A system's font needs none.
export async function embeddedFont(families) {
  const family = unquoted(families.split(",")[0]);
  const faces = fontFaces().filter(
    ({ style }) => unquoted(style.fontFamily) === family && style.fontStyle !== "italic",
  );
  const rules = faces.map(async ({ cssText, parentStyleSheet }) => {
    const [source, url] = cssText.match(/url\("([^"]*)"\)/) ?? [];
    if (!url) return cssText;
    const data = await dataUrl(new URL(url, parentStyleSheet.href ?? document.baseURI));
    return cssText.replace(source, `url("${data}")`);
  });
  return (await Promise.all(rules)).join("\n");
}
