/** The bundler takes styles from these imports. */
declare module "*.css" {}
