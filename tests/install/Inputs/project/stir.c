unsigned stir(int i) { return (unsigned)i * 2654435761u; }
