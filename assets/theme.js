// Stores the theme that a link chooses. Streamlit reads it as a page loads, from an entry for that page's path.
(pages) => {
  document.onclick = ({ target }) => {
    const theme = target.dataset?.kgxTheme;
    for (const page of theme ? ["", ...pages] : []) {
      const path = new URL(`./${page}`, location.href).pathname;
      localStorage.setItem(`stActiveTheme-${path}-v2`, JSON.stringify(theme));
    }
  };
}
