use std::{collections::HashMap,hash::*,io::Write,sync::*};
use structout_inference::Logprobs;
pub fn k(n:&str,d:f32)->f32{ std::env::var(n).map_or(d,|v|v.parse().unwrap()) }
type M=Mutex<(HashMap<u64,Vec<u8>>,std::fs::File)>;
static C:LazyLock<Option<M>>=LazyLock::new(||{ let p=std::env::var("MEMO").ok()?; let b=std::fs::read(&p).unwrap_or_default();
 let m=b.chunks_exact(8+128*8).map(|c|(u64::from_le_bytes(c[..8].try_into().unwrap()),c[8..].to_vec())).collect();
 Some(Mutex::new((m,std::fs::OpenOptions::new().create(true).append(true).open(p).unwrap())))});
fn h(t:&[u32])->u64{let mut s=DefaultHasher::new();t.hash(&mut s);s.finish()}
pub fn get(t:&[u32])->Option<Logprobs>{ let b=C.as_ref()?.lock().unwrap().0.get(&h(t))?.clone(); let mut v=vec![0f32;1]; v[0]=-40.0; let mut v=v.repeat(128256);
 for c in b.chunks(8){v[u32::from_le_bytes(c[..4].try_into().unwrap()) as usize]=f32::from_le_bytes(c[4..].try_into().unwrap());} Some(Logprobs(v))}
fn store(t:&[u32],b:Vec<u8>){ let mut c=C.as_ref().unwrap().lock().unwrap(); c.1.write_all(&[&h(t).to_le_bytes()[..],&b].concat()).unwrap(); c.0.insert(h(t),b);}
pub fn put(t:&[u32],l:&Logprobs){ if C.is_none(){return} store(t,l.likeliest(128).iter().flat_map(|(t,p)|[t.to_le_bytes(),p.to_le_bytes()].concat()).collect())}
pub fn seen(t:&[u32])->bool{ let Some(c)=C.as_ref() else {return false}; let t=[t,&[u32::MAX]].concat(); if c.lock().unwrap().0.contains_key(&h(&t)){return true} store(&t,vec![0;1024]); false}
