-- PostgreSQL's indexes for cnaes_hierarquia.sql.

alter table cnaes_hierarquia add primary key (codigo);
