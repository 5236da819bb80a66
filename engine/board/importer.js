// Imports ES modules that came as text. One request for all of them is several times quicker than
// thirty, and neither a page opened from disk nor a notebook may import files.

/* exported importerOf */
function importerOf(sources) {
  const urls = {};
  // The modules run as they are written, except that each import is given its module's address.
  function urlOf(name) {
    const linked = () =>
      sources[name].replace(/from "[./a-z]*\/([\w.-]+)"/g, (_, other) => `from "${urlOf(other)}"`);
    return (urls[name] ??= URL.createObjectURL(new Blob([linked()], { type: "text/javascript" })));
  }
  return (name) => import(urlOf(name));
}
